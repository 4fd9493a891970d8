"""The terms that lesson text defines on hover, focus or tap."""

import html
import re

# Regular expression for the term, and its definition.
GLOSSARY = {
    r"SDA-DAGL": "SDA that also learns both graphs: it reweights and prunes edges, then classifies again.",
    r"SDA": "Spectral domain adaptation: fit both graphs' labels with Fourier vectors and similar coefficients.",
    r"GraphAdapter": "gda's default method. It infers the kind of shift, and combines several classifiers accordingly.",
    r"Laplacian": "The matrix that compares each node's value with the weighted average of its neighbours' values.",
    r"Fourier (?:vectors?|basis)": "The eigenvectors of a graph's Laplacian, from the smoothest to the roughest.",
    r"eigenvalues?": "For a Fourier vector, its roughness: the sum of its squared changes across the edges.",
    r"spectrum": "Of a graph: its eigenvalues. Of a signal: its coefficient on each Fourier vector.",
    r"coefficients?": "How much of one Fourier vector a signal contains.",
    r"signals?": "One number for each node of a graph.",
    r"source": "The data set whose labels are known.",
    r"target": "The data set to classify. Few of its labels are known, or none.",
    r"shuffled?": "Reassigning the source's labels at random, which leaves nothing to transfer.",
    r"align(?:ment|ed)": "Matching the two graphs' Fourier vectors, so that a coefficient means the same on both.",
    r"degrees?": "The sum of the weights of a node's edges.",
    r"prun(?:ed|ing|es)": "Removing the edges whose weight is below a threshold.",
    r"components?": "A connected piece of a graph: no edge joins it to the rest.",
    r"kernel": "A matrix of similarities between nodes, built by weighting each Fourier vector.",
    r"regulariser": "A restriction that keeps a model from fitting noise.",
    r"layers?": "The nodes that are the same number of edges away from the nearest label.",
    r"covariate shift": "The target's points lie elsewhere, but the rule that gives their classes is the same.",
    r"label shift": "Each class looks the same in both domains, but the class proportions differ.",
    r"feature shift": "The features themselves changed, as when a sensor drifts.",
    r"novelty": "A score from 0 to 1 for how unlike every source point a target point is.",
    r"confidence": "The probability that a method gives to its own prediction.",
}
_DEFINITIONS = list(GLOSSARY.values())
# The first alternative consumes what must stay intact: formulas, code, links, placeholders and tags.
_TERM_OR_MARKUP = re.compile(
    r'<(span|div) class="math">.*?</\1>|<(code|a)\b.*?</\2>|\{\{.*?\}\}|<[^>]*>|'
    + "|".join(rf"\b(?P<term{index}>{term})\b" for index, term in enumerate(GLOSSARY)),
    re.DOTALL | re.IGNORECASE,
)


def mark_terms(markup: str) -> str:
    """Wrap the first use of each glossary term in the HTML `markup` in an element that holds its definition."""
    seen_terms: set[str] = set()

    def mark_term(match: re.Match[str]) -> str:
        if match.lastgroup is None or match.lastgroup in seen_terms:
            return match[0]
        seen_terms.add(match.lastgroup)
        definition = html.escape(_DEFINITIONS[int(match.lastgroup.removeprefix("term"))])
        return f'<dfn tabindex="0" aria-description="{definition}">{match[0]}</dfn>'

    return _TERM_OR_MARKUP.sub(mark_term, markup)
