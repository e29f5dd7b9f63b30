# The shell of `make try`. TutorialTest reads this file too, before each command.
PS1='(sandsweep try) \h# '
cd /opt/tutorial || exit
