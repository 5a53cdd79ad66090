"""Makes a file's facts, in the builder's parser process."""
