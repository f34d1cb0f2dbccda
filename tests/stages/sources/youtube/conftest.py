from tests.support.youtube_server import youtube

__all__ = ["youtube"]
