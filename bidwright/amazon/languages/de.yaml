# German, in the format of a user's alias file.
headers:
  Sponsored Products Campaigns: Sponsored Products-Kampagnen
  Informational only: Nur zu Informationszwecken
  Product: [Produkt, Anzeigenprodukt]
  Entity: Entität
  Campaign ID: Kampagnen-ID
  Ad Group ID: Anzeigengruppen-ID
  Ad ID: Anzeigen-ID
  Product Targeting ID: Produkt-Targeting-ID
  Campaign Name: Kampagnenname
  Ad Group Name: [Name der Anzeigengruppe, Anzeigengruppenname]
  Start Date: Startdatum
  End Date: Enddatum
  Start Time: Startzeit
  Date: Datum
  State: Zustand
  Campaign State: [Kampagnenstatus, Kampagnenzustand]
  Ad Group State: [Anzeigengruppenstatus, Status der Anzeigengruppe]
  Daily Budget: Tagesbudget
  Eligibility Status: Berechtigungsstatus
  Ad Group Default Bid: [Standardgebot für die Anzeigengruppe, Standardgebot für Anzeigengruppe]
  Bid: Gebot
  Match Type: Übereinstimmungstyp
  Bidding Strategy: [Gebotsstrategie, Gebotsstrategien]
  Placement: Platzierung
  Percentage: Prozentsatz
  Product Targeting Expression: Ausdruck für Produkt-Targeting
  Impressions: Impressionen
  Clicks: Klicks
  Spend: Ausgaben
  Sales: [Verkäufe, Umsatz]
  Orders: Bestellungen
  Units: Einheiten
  7 Day Total Sales: 7 Tage, Umsatz gesamt
  7 Day Total Orders: 7 Tage, Aufträge gesamt
  7 Day Total Units: 7 Tage, Einheiten gesamt
  Currency: Währung
  Country: Land
  Targeting: Ausrichtung
  Customer Search Term: [Suchbegriff des Kunden, Suchbegriff]
  Advertised SKU: Beworbene SKU
  Advertised ASIN: Beworbene ASIN
  (Child) ASIN: (Untergeordnete) ASIN
  Title: [Titel, Artikelbezeichnung]
  Seller SKU: Händler-SKU
  Price: Preis
  Units Ordered: Bestellte Einheiten
  Ordered Product Sales: Durch bestellte Produkte erzielter Umsatz
  Total Order Items: Zahl der Bestellposten
values:
  Sponsored Products: Gesponserte Produkte
  Campaign: Kampagne
  Ad Group: Anzeigengruppe
  Product Ad: Produktanzeige
  Product Targeting: Produkt-Targeting
  Bidding Adjustment: Gebotsanpassung
  Negative Keyword: Negatives Keyword
  Campaign Negative Keyword: [Negatives Kampagnen-Keyword, Negatives Keyword der Kampagne]
  Negative Product Targeting: Negatives Produkt-Targeting
  Create: Erstellen
  Update: Aktualisieren
  Archive: Archivieren
  enabled: Aktiviert
  paused: [Angehalten, Pausiert]
  archived: Archiviert
  Ineligible: Nicht berechtigt
  Exact: [Genau Passend, Genau]
  Phrase: [Wortgruppe, Passende Wortgruppe]
  Broad: [Weitgehend Passend, Weitgehend, Breit]
  Negative Exact: [Negativ Genau Passend, Negativ Genau]
  Negative Phrase: [Negative Wortgruppe, Negativ Wortgruppe]
  Dynamic bids - down only: Dynamische Gebote – nur senken
  Dynamic bids - up and down: Dynamische Gebote – erhöhen und senken
  Fixed bid: [Feste Gebote, Festes Gebot]
  Placement Top: [Top-Platzierung, Erste Suchergebnisse bei Amazon]
  Placement Rest Of Search: [Platzierung Rest der Suche, Rest der Suche]
  Placement Product Page: [Platzierung Produktseite, Produktseiten auf Amazon]
  Placement Amazon Business: Platzierung für Amazon Business
  Germany: Deutschland
  France: Frankreich
  Italy: Italien
  Spain: Spanien
  Netherlands: Niederlande
  Belgium: Belgien
  Sweden: Schweden
  Poland: Polen
  United Kingdom: Vereinigtes Königreich
  United States: Vereinigte Staaten
