"""One package a page. A page never imports another."""
