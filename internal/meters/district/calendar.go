package district

import (
	"math"
	"time"
)

// Times in the model are seconds of local time since 1970.
const (
	minute    = 60.0
	hour      = 60 * minute
	dayLength = 24 * hour
)

// The hourly means of a weekday in the BDEW's standard load profile H0, in watts for 1,000 kWh a year.
var (
	winterShape = [24]float64{58, 43, 40, 39, 39, 47, 90, 129, 134, 123, 116, 118, 131, 130, 115, 105, 105, 129, 166, 187, 168, 141, 117, 86}
	summerShape = [24]float64{74, 55, 50, 47, 49, 59, 98, 130, 142, 144, 139, 142, 158, 153, 132, 119, 115, 122, 142, 165, 167, 158, 145, 112}
)

// profileMean is the mean power of 1,000 kWh a year.
const profileMean = 1e6 / 8760

const latitude = 35 * math.Pi / 180

// date is what all customers share on one day.
type date struct {
	number int64 // days since 1970
	sunday bool
	// shape is a household's load by the hour, as a multiple of its yearly mean. sum is that of the hours.
	shape       [24]float64
	sum         float64
	declination float64
}

func dateOf(number int64) *date {
	t := time.Unix(number*dayLength, 0).UTC()
	n := float64(t.YearDay())
	d := &date{number: number, sunday: t.Weekday() == time.Sunday, declination: 0.409 * math.Sin(2*math.Pi*(n-81)/365)}
	winter := (1 + math.Cos(2*math.Pi*(n-15)/365)) / 2
	season := 1.24 + n*(2.1e-3+n*(-7.02e-5+n*(3.2e-7-n*3.92e-10))) // the profile's own factor for the day of the year
	for h := range d.shape {
		d.shape[h] = season * (winter*winterShape[h] + (1-winter)*summerShape[h]) / profileMean
		d.sum += d.shape[h]
	}
	return d
}

// shapeAt interpolates between the middles of the hours.
func (d *date) shapeAt(t float64) float64 {
	hours := t/hour - 0.5
	h := math.Floor(hours)
	at := int(int64(h)%24+24) % 24
	return d.shape[at] + (hours-h)*(d.shape[(at+1)%24]-d.shape[at])
}

// busyTime turns a uniform number into seconds after midnight, which are as likely as the shape is high.
func (d *date) busyTime(u float64) float64 {
	left := u * d.sum
	for h, height := range d.shape {
		if left < height {
			return (float64(h) + left/height) * hour
		}
		left -= height
	}
	return dayLength
}

// sunshine is the share of their peak power that all panels give at a time. The sun is highest at noon, local time.
func (m *Model) sunshine(d *date, t float64) float64 {
	height := math.Sin(latitude)*math.Sin(d.declination) - math.Cos(latitude)*math.Cos(d.declination)*math.Cos(2*math.Pi*t/dayLength)
	if height <= 0 {
		return 0
	}
	cloudiness := uniform(mix(m.seed, ofWeather), uint64(d.number))
	cover := min(1, max(0, 1.6*cloudiness-0.5+0.6*smooth(mix(m.seed, ofClouds), t, 25*minute)))
	return 0.85 * height * math.Sqrt(math.Sqrt(height)) * (1 - 0.8*cover)
}
