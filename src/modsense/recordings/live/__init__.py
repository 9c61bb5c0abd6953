"""Receivers that stream: rtl_tcp, GNU Radio's ZMQ sink and standard input."""
