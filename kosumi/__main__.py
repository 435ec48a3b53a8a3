from kosumi.cli.app import main

main()
