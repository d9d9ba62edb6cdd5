from optrisk.cli.main import main

main()
