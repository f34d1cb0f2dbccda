"""yt-dlp's own YouTube extractor, fed a player response by a loopback server.

Only the fetching is replaced. Formats, track languages, live states and error messages are the
real extractor's reading of that response.
"""

from yt_dlp.extractor.youtube import _video as real


class LoopbackIE(real.YoutubeIE):
    IE_NAME = "loopback"
    _VALID_URL = r"http://127\.0\.0\.1:\d+/watch\?v=(?P<id>[\w-]{11})"

    def _real_initialize(self):
        self._pot_director = real.initialize_pot_director(self)
        self._jsc_director = real.initialize_jsc_director(self)

    def _initial_extract(self, url, smuggled_data, webpage_url, webpage_client, video_id):
        response = self._download_json(url, video_id)
        response.setdefault("streamingData", {}).update(
            {
                real.STREAMING_DATA_CLIENT_NAME: "visionos",
                real.STREAMING_DATA_FETCH_GVS_PO_TOKEN: lambda **_: None,
                real.STREAMING_DATA_FETCH_SUBS_PO_TOKEN: lambda **_: None,
                real.STREAMING_DATA_PLAYER_TOKEN_PROVIDED: False,
                real.STREAMING_DATA_INNERTUBE_CONTEXT: {"client": {"clientName": "VISIONOS"}},
                real.STREAMING_DATA_IS_PREMIUM_SUBSCRIBER: False,
                real.STREAMING_DATA_AVAILABLE_AT_TIMESTAMP: 0,
            }
        )
        owner = {"videoOwnerRenderer": {"title": {"simpleText": "A walker"}}}
        results = {"results": {"contents": [{"videoSecondaryInfoRenderer": {"owner": owner}}]}}
        page = {"contents": {"twoColumnWatchNextResults": {"results": results}}}
        return None, {}, page, False, [response], {}
