"""The command line. It reads options and prints answers, and holds no mathematics.

The commands are in ``topics``, and the other modules are the frame that they share. So that a
command waits for nothing that only another needs, modules import at their top only what is quick
to import. The names of ``xn`` are imported when they are first used.
"""
