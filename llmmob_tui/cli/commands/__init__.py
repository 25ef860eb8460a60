"""The commands, in the order of the help."""

from llmmob_tui.cli.commands import (
    app,
    baselines,
    check,
    compare,
    evaluate,
    findings,
    notes,
    places,
    report,
    samples,
)

COMMANDS = {
    command.name: command
    for module in (
        evaluate,
        findings,
        baselines,
        samples,
        places,
        compare,
        check,
        report,
        notes,
        app,
    )
    for command in module.COMMANDS
}
