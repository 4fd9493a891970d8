"""Lessons: TOML files whose steps load settings, ask for a prediction, and let the student test it."""

# The environment variable that lists custom lesson files and directories, separated by `os.pathsep`.
LESSON_PATHS_VARIABLE = "GDA_LESSONS"
