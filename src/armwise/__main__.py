from armwise.cli.main import main

main()
