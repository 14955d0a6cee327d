"""Carries an approved plan through the upgrade: diff, apply and verify."""
