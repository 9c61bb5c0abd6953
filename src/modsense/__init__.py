"""Find the signals in a radio recording and name the modulation of each."""
