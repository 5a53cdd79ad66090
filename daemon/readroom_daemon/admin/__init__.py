"""For those who run Readroom: setting up a home, status, metrics, `doctor` and backups."""
