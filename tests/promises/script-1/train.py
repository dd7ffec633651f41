print("It trains nothing.")
