"""Files of rows: song lists, playlists and pitch tracks."""

from humdex.formats.tables.song_lists import ListRow, read_song_list, read_table, write_csv

__all__ = ["ListRow", "read_song_list", "read_table", "write_csv"]
