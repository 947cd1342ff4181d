"""Health records: HL7 v2, CDA and FHIR. Each parser tells a `Draft` what every value is."""
