apiVersion: v2
name: postgresql
version: 1.0.0
