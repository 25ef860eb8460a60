from llmmob_tui.cli.main import run

run()
