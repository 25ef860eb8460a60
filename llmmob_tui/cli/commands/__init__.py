"""The commands, in the order of the help."""

from llmmob_tui.cli.commands import (
    app,
    check,
    compare,
    evaluate,
    explain,
    findings,
    notes,
    places,
    report,
    samples,
)

COMMANDS = {
    command.name: command
    for module in (evaluate, findings, explain, samples, places, compare, check, report, notes, app)
    for command in module.COMMANDS
}
