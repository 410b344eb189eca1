import io

from armwise.tables import read_results


def read(text, **options):
    return read_results(io.StringIO(text.replace(" / ", "\n")), **options)


def totals(results, test=0):
    sums = results.tests[test]
    return dict(zip(sums.arms, zip(sums.total.sum(0).tolist(), sums.count.sum(0).tolist(), strict=True), strict=True))


def said(results):
    return " ".join(results.notes)
