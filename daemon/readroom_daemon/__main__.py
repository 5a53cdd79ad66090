from readroom_daemon.cli.main import main

main()
