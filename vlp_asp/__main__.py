from vlp_asp.cli import main

main()
