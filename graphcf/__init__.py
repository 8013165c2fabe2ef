"""graphcf"""
