"""Step 4: learned pacing by GUIDE. It proposes a factor on a goal's price, and the safe gate decides."""
