"""The shared options, on a command that only hands back what it is given."""

from fractions import Fraction

import click
import pytest

import exactnn as xn
from exactnn.cli import networks, options


def given(*arguments, reading=networks.network_options):
    @click.command()
    @reading
    @networks.domain_options
    @networks.output_option
    @options.timeout_option
    @options.plot_option
    def command(**values):
        return values

    return command.main(list(map(str, arguments)), standalone_mode=False)


def domain(*arguments):
    return given("--expr=x + y", *arguments)["domain"]


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        ("-4:4", [(-4, 4), (-4, 4)]),
        (" -1/2 : 0.1 , 3", [("-1/2", "1/10"), (3, 3)]),
        ("0:,:", [(0, None), (None, None)]),
        ("-inf:1e3,0:inf", [(None, 1000), (0, None)]),
    ],
)
def test_boxes(text, ranges):
    assert domain(f"--box={text}") == domain("--box", text) == xn.Box(ranges)


def test_no_box_is_all_of_space():
    assert domain() is None


@pytest.mark.parametrize(
    "arguments",
    [
        ["--box=0:", "--where=x + y < 1"],
        ["--where=0 <= x < 1 - y", "--where=y >= 0"],
        ["--where=x>=0 and 2*y ≥ 0; 1 > y + x"],
        ["--where={x >= 0, y >= 0, (x + y)/3 < 1/3}"],
    ],
)
def test_conditions(arguments):
    triangle = xn.Polyhedron.from_matrices([[-1, 0], [0, -1], [1, 1]], [0, 0, 1], strict=[2])
    assert domain(*arguments) == triangle


def test_an_equation_makes_a_flat_domain():
    assert domain("--box=0:1", "--where=x == 2*y").vertices == ((0, 0), (1, Fraction(1, 2)))


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--box=1:0", "low end above"),
        ("--box=0:1,0:1,0:1", "3 ranges for 2 inputs"),
        ("--box=0:1:2", "not a range"),
        ("--box=", "not a range"),
        ("--box=a:1", "not a number"),
        ("--box=inf:", "not a number"),
        ("--where=", "no condition"),
        ("--where=x", "needs one of"),
        ("--where=x <", "--where"),
        ("--where=x != 1", "--where"),
        ("--where=w < 1", "'w'"),
        ("--where=max(x, y) < 1", "linear"),
        ("--where=x*y < 1", "--where"),
        ("--where=(x, y) < 1", "--where"),
        ("--output=1", "no output"),
    ],
)
def test_bad_domains_and_outputs_are_named(argument, message):
    with pytest.raises(xn.InputError, match=message):
        domain(argument)


@pytest.mark.parametrize(("text", "output"), [("1", 1), ("a", 1), ("1,-1/2", (1, -0.5))])
def test_outputs(text, output):
    assert given("--expr=a = relu(x); x - a, a", f"--output={text}")["output"] == output


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["a.json", "--expr=x"],
        ["a.json", "--inputs=x"],
        ["--expr=x", "--timeout=nan"],
        ["--expr=x", "--timeout=-1"],
        ["--expr=x", "--plot=picture.bmp"],
        ["--expr=x", "--plot=no/such/folder.png"],
    ],
)
def test_bad_usage_is_refused_before_any_work(arguments):
    with pytest.raises(click.UsageError):
        given(*arguments)


def test_inputs_can_be_put_in_order():
    assert given("--expr=a - b", "--inputs=b, a, c")["net"]([1, 5, 9]) == (4,)


def test_two_networks_share_their_inputs(tmp_path):
    both = given("--expr=relu(y)", "--expr=x + y", reading=networks.two_networks_options)
    assert both["net"].input_names == both["other"].input_names == ("x", "y")
    xn.save(xn.Network.from_expression("a - b", inputs=["b", "a"]), tmp_path / "f.json")
    both = given(tmp_path / "f.json", "--expr=a", reading=networks.two_networks_options)
    assert both["other"]([1, 2]) == (2,)
