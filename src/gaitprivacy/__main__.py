from gaitprivacy.cli import main

main()
