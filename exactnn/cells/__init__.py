"""The cell engine, which cuts a domain into the regions of a circuit, depth first, with no LP.

=========================  =========================================================================
``walk.Walk``              the question: a circuit, a domain, and the rules for cutting and dropping
``running``                runs a walk: ``WalkJob``, ``collect``, ``stream``
``cells.Cells``            a batch of the cells that a walk finds, with their exact descriptions
=========================  =========================================================================

On these stand ``maximum``, ``maps``, ``faces``, ``skeleton``, ``subdivision``, ``strata``,
``heights``, ``subsets`` and ``polygons``, which each work on many cells at once.

The other modules are private, and so are the engine's arrays and its numbering of columns:
``sign_bits``, ``generator_arrays``, ``batch``, ``program``, ``shift`` and ``kernel_bans``.
"""
