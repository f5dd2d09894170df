from derive.cli.app import main

main()
