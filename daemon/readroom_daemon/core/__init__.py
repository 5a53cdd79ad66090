"""What every package needs: errors, settings, the home folder, files, logs and threads."""
