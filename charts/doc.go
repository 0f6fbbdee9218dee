// Package charts holds the Helm charts, and tests what they render.
package charts
