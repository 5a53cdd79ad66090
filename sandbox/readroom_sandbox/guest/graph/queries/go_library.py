"""The methods of the standard library's interfaces that Go code most often embeds or implements."""

_METHODS = {
    "error": "Error",
    "fmt.Stringer": "String",
    "io.Reader": "Read",
    "io.Writer": "Write",
    "io.Closer": "Close",
    "io.Seeker": "Seek",
    "io.ReaderAt": "ReadAt",
    "io.WriterAt": "WriteAt",
    "io.ReaderFrom": "ReadFrom",
    "io.WriterTo": "WriteTo",
    "io.ReadCloser": "Read Close",
    "io.WriteCloser": "Write Close",
    "io.ReadWriter": "Read Write",
    "io.ReadSeeker": "Read Seek",
    "io.ReadWriteCloser": "Read Write Close",
    "http.Handler": "ServeHTTP",
    "http.RoundTripper": "RoundTrip",
    "http.ResponseWriter": "Header Write WriteHeader",
    "http.Flusher": "Flush",
    "json.Marshaler": "MarshalJSON",
    "json.Unmarshaler": "UnmarshalJSON",
    "sort.Interface": "Len Less Swap",
    "context.Context": "Deadline Done Err Value",
}


def library_methods(interface: str) -> list[str]:
    """Empty for one that is not known."""
    return _METHODS.get(interface, "").split()
