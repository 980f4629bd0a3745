from toolgym.cli import main

main()
