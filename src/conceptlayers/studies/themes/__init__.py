"""Are discovered themes those that people see, well named, and judged for the right sentiment?"""
