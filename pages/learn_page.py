from boxlens.app.pages.learn.board import show_board

show_board()
