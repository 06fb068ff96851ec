from docferry.cli import main

main()
