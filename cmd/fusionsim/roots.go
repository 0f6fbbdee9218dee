package main

// The image holds nothing but this program, so it brings the public certificate
// authorities along. They are used only where the system has none.
import _ "golang.org/x/crypto/x509roots/fallback"
