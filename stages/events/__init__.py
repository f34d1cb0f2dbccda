"""The events whose length is asked for: talking times, ad breaks and sounds."""
