from boxlens.ui.learn.board import show_board

show_board()
