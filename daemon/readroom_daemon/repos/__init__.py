"""Sources and their snapshots. File bytes pass through here uninterpreted."""
