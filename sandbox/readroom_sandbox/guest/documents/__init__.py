"""Gives the text of notebooks, PDFs and office documents."""
