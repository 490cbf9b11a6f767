"""What `track` prints."""

from ..pipelines.track.folder import track_file
from ..pipelines.track.page import in_words, periods_table, segments_table
from ..pipelines.track.recording import Asked
from .given import Given
from .output import print_json, print_lines, print_table, say


def show_tracking(given: Given) -> int:
    out, required = given["out"], given["require"]
    document, periods = track_file(
        given.request(), Asked(*(given[name] for name in ("data", "period", "name", "renew")))
    )
    last = document.periods[-1]
    if given["json"]:
        print_json(document)
    else:
        if len(periods) > 1:
            print_table(periods_table(periods))
        print_lines(*in_words(document))
        print_table(segments_table(document))
        for purpose, command in (("To look for the cause", document.explain), ("To renew", document.renew)):
            print(f"{purpose}:\n{command}\n\n" if command else "", end="", flush=True)
    for period in periods:
        for warning in [*period.warnings, *(period.alarms if period is not last else ())]:
            say(f"warning: {period.name}: {warning}")
    say(f"the record is in {out}; open {out / 'report.html'}")
    say(document.disclosure)
    below = [period for period in periods if (period.lower_bound or 0) < (required or 0)]
    for period in below:
        proved = f"only {period.lower_bound:,} rows are" if period.lower_bound else "nothing is"
        say(f"--require {required} fails: {proved} proved for {period.name}")
    return int(bool(below) or any(period.state == "alarm" for period in periods))
