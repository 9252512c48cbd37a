"""The commands. Each imports the library only when it runs, which keeps `--help` quick."""
