"""Checks that warn of files which are odd or misread."""
