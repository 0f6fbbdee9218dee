package contract

import (
	"strconv"
	"strings"
)

// ClaimFleet brings a terminal's share of a compact fleet a step closer to a FleetClaim. Repeat it until the answer has nothing Left.
const ClaimFleet Method[FleetClaim, FleetState] = "/control/2/fleet"

// FleetClaim asks a terminal for its share of a fleet's devices, which have no Device resources. It retires the fleet's others.
type FleetClaim struct {
	Fleet string `json:"fleet"`
	// The share is the numbers First, First+Step and so on, below End. With an End of 0 it is empty, and nothing else is read.
	First int `json:"first"`
	Step  int `json:"step"`
	End   int `json:"end"`

	// Template is the claim of device 0. Its Identity ends with its Name, and each device adds its number to the Seed.
	Template Claim `json:"template,omitzero"`
}

// Has reports whether a number is in the share.
func (c *FleetClaim) Has(number int) bool {
	return c.First <= number && number < c.End && (number-c.First)%c.Step == 0
}

// NumberOf returns the number in the name of one of the fleet's devices.
func (c *FleetClaim) NumberOf(name string) int {
	number, _ := strconv.Atoi(name[strings.LastIndexByte(name, '-')+1:])
	return number
}

// Member returns the claim of one device.
func (c *FleetClaim) Member(number int) Claim {
	claim := c.Template
	claim.Name = c.Fleet + "-" + strconv.Itoa(number)
	claim.Identity = strings.TrimSuffix(c.Template.Identity, c.Template.Name) + claim.Name
	if claim.Seed != nil {
		claim.Seed = new(*claim.Seed + int64(number))
	}
	return claim
}

// FleetState is a terminal's word on its share of a compact fleet.
type FleetState struct {
	// Left counts the devices that are still to be registered, updated or retired.
	Left int `json:"left"`
	// Advanced means that this call has done some. If not, another at once would do no better.
	Advanced bool `json:"advanced,omitempty"`

	Devices     int `json:"devices"`
	Unconfirmed int `json:"unconfirmed"`
	// Online counts those that are confirmed and online.
	Online   int            `json:"online"`
	Versions map[string]int `json:"versions,omitempty"` // of firmware
	// Conflict says who has the identity of a device that could not be registered.
	Conflict string `json:"conflict,omitempty"`
}
