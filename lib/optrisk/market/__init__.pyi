from .reading.frames import read_quotes as read_quotes
