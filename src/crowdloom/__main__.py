from crowdloom.cli.main import main

main()
