from boxlens.cli import main

main()
