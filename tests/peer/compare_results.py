"""compare_results.py OURS THEIRS: compares what print_results printed for Lacuna and for libtorch.

It prints the first difference of each row on each kind of data, unless that is listed below.
docs/gradients.md explains each of those to users, under "Beside libtorch".
"""

import sys
from collections import namedtuple
from math import inf, isfinite, isnan

Trial = namedtuple("Trial", "row data dtype traits inputs outputs")
Array = namedtuple("Array", "sizes elements")

# An element that differs. `part` is "value", or "a", "b" or "c" for that argument's gradient. `x`
# has the elements of all arguments, and `y` those of Lacuna's result.
Difference = namedtuple("Difference", "part ours theirs x y")


def is_gradient(d):
    return d.part != "value"


def follows_from_a_mask(d):
    """A masked element has no gradient, and makes no NaN."""
    return -inf in d.x and (isnan(d.theirs) or (is_gradient(d) and d.ours == 0))


def has_ties(d):
    return len(set(map(str, d.x))) < len(d.x)


def neither_is_finite(d):
    return not isfinite(d.ours) and not isfinite(d.theirs)


# Each entry names rows, and says which of their differences are meant.
MEANT = [
    # −∞ is a mask, in these as in every row that has kTakesMasks.
    ("minimum amin norm norm_3 scatter_amax scatter_amax_rows scatter_amin", follows_from_a_mask),
    # In these a mask changes the other elements of its row too.
    ("log_softmax log_softmax_columns cross_entropy_probabilities", lambda d: -inf in d.x and is_gradient(d)),
    ("cross_entropy_smoothed cross_entropy_weighted cross_entropy_probabilities_weighted", lambda d: -inf in d.x),
    # libtorch gets NaN from 0 × ∞, 0 / 0 or ∞ / ∞, where the gradient has a value.
    (
        "norm norm_3 logsumexp in_place copy_ gelu gelu_tanh silu prod_rows scatter_prod scatter_amax"
        " scatter_amax_rows scatter_amin embedding_of_product embedding_of_quotient atan2 cumprod"
        " cumprod_zeros cdist cdist_1 pairwise_distance triplet_margin_loss margin_ranking_loss pow",
        lambda d: is_gradient(d) and isnan(d.theirs),
    ),
    ("bce_with_logits_weighted", lambda d: inf in d.x and isnan(d.theirs) and d.ours == 0),
    ("kl_div", lambda d: 0 in d.x and isnan(d.theirs) and (d.part == "b" or d.ours == 0)),
    # A result that is NaN has a gradient that is NaN.
    (
        "elu norm_max pow_to_numbers cumprod cumprod_zeros cdist",
        lambda d: is_gradient(d) and isnan(d.ours) and any(map(isnan, d.y)),
    ),
    ("multi_margin_loss", lambda d: any(map(isnan, d.y))),
    ("searchsorted", lambda d: any(map(isnan, d.x))),
    ("bag_max", lambda d: any(map(isnan, d.y))),
    # The arithmetic is in another order.
    ("var var_columns layer_norm acosh", lambda d: is_gradient(d) and neither_is_finite(d)),
    ("gelu batch_norm batch_norm_grid batch_norm_evaluating cdist einsum_chain solve_batch", neither_is_finite),
    ("attention_dense attention_causal", lambda d: not all(map(isfinite, d.x)) and not isfinite(d.ours + d.theirs)),
    # With scores in the tens of thousands, a float keeps three digits of an attention weight.
    ("attention_dense", lambda d: 200 in map(abs, d.x) and abs(d.ours - d.theirs) < 1e-3),
    # Logarithms stop at -100 in the gradient too, and 1e-12 is a double and not a float.
    ("bce", lambda d: d.part == "b" and abs(d.theirs) > abs(d.ours) and (min(d.x) < 1e-43 or max(d.x) == 1)),
    ("bce", lambda d: d.part == "a" and abs(d.ours - d.theirs) < 1e-8 * abs(d.theirs)),
    ("cosine_embedding_loss", lambda d: is_gradient(d) and 0 in d.x and abs(d.ours - d.theirs) < 1e-8 * abs(d.theirs)),
    # libtorch gives a gradient to elements that have no part in the result, and orders ties freely.
    ("scatter index_put_rows", lambda d: d.part == "b" and d.ours == 0),
    ("scatter_amax", lambda d: d.part == "b" and has_ties(d) and abs(d.ours) > abs(d.theirs)),
    ("topk kthvalue", lambda d: is_gradient(d) and has_ties(d)),
    # A sum over no classes is 0.
    ("cross_entropy_probabilities", lambda d: not d.x and d.ours == 0),
    # libtorch has no gradient for these arguments.
    ("cross_entropy_weighted batch_norm_evaluating", lambda d: d.part == "b"),
    ("bce_with_logits_weighted batch_norm_evaluating", lambda d: d.part == "c"),
]

# Where only one library refuses an empty tensor, or a matrix that is not finite.
REFUSALS = {
    ("bag_sum", "no rows"): "libtorch",
    ("batch_norm", "no columns"): "libtorch",
    ("norm_max", "no columns"): "libtorch",
    ("median", "no columns"): "Lacuna",
    ("index_add", "no columns"): "Lacuna",
    ("index_add_rows", "no columns"): "Lacuna",
} | {
    (row, data): "Lacuna"
    for row in ["inverse", "logdet", "eigh", "solve_batch"]
    for data in ["masked", "not finite", "masked and not finite"]
}


def parse(field):
    """The arrays in a field, and the error that follows them or None."""
    arrays, _, error = field.partition("throws ")
    halves = (array.split(":") for array in arrays.split(";")[:-1])
    return [Array(sizes, list(map(float, elements.split()))) for sizes, elements in halves], error or None


def is_close(ours, theirs, tolerance):
    if isfinite(ours) and isfinite(theirs):
        return abs(ours - theirs) <= tolerance * (1 + abs(theirs))
    return ours == theirs or (isnan(ours) and isnan(theirs))


def is_meant(trial, difference):
    if "masks" in trial.traits and follows_from_a_mask(difference):
        return True
    return any(trial.row in rows.split() and holds(difference) for rows, holds in MEANT)


def compare(trial, peer):
    """What is wrong, or None."""
    (ours, our_error), (theirs, their_error) = parse(trial.outputs), parse(peer.outputs)
    if their_error and theirs and ("sparse" in trial.traits or trial.row == "bincount_weights"):  # libtorch lacks the derivative
        ours, their_error = ours[:1], None
    if our_error and their_error:
        return f"both throw: {our_error}" if trial.data == "plain" else None
    if our_error or their_error:
        who = "Lacuna" if our_error else "libtorch"
        if REFUSALS.get((trial.row, trial.data)) == who:
            return None
        return f"only {who} throws: {our_error or their_error}"
    if [array.sizes for array in ours] != [array.sizes for array in theirs]:
        return "the shapes differ, or only one has gradients"

    tolerance = 1e-10 if trial.dtype == "double" else 2e-4
    for part, our_array, their_array in zip(["value", "a", "b", "c", "d"], ours, theirs):
        for i, (a, b) in enumerate(zip(our_array.elements, their_array.elements)):
            if is_close(a, b, tolerance):
                continue
            x = [element for array in parse(trial.inputs)[0] for element in array.elements]
            if not is_meant(trial, Difference(part, a, b, x, ours[0].elements)):
                what = "the value" if part == "value" else f"the gradient of {part}"
                return f"element {i} of {what} is {a}, not {b}, for {trial.inputs}"
    return None


def read(path):
    with open(path) as file:
        return [Trial(*line.rstrip("\n").split("\t")) for line in file]


trials = read(sys.argv[1])
failures = {}
for trial, peer in zip(trials, read(sys.argv[2]), strict=True):
    if problem := compare(trial, peer):
        failures.setdefault(f"{trial.row}, on {trial.data} data", f"in {trial.dtype}, {problem}")

compared = {trial.row for trial in trials}
for row in {row for rows, _ in MEANT for row in rows.split()} - compared:
    failures[row] = "it is listed, but there is no such row"
for where, problem in failures.items():
    print(f"{where}: {problem}")
print(f"{len(compared)} rows and optimizers, {len(trials)} trials, {len(failures)} differences")
sys.exit(len(failures) > 0)
