# Spanish, in the format of a user's alias file.
headers:
  Sponsored Products Campaigns: Camp. de Sponsored Products
  Informational only: Solo informativo
  Product: Producto
  Entity: Entidad
  Operation: Operación
  Campaign ID: [ID de la campaña, ID de campaña]
  Ad Group ID: ID del grupo de anuncios
  Portfolio ID: [ID de la cartera, ID de cartera]
  Ad ID: [ID del anuncio, ID de anuncio]
  Keyword ID: [ID de palabra clave, ID de la palabra clave]
  Product Targeting ID: [ID de segmentación por productos, ID de la segmentación por productos]
  Campaign Name: [Nombre de la campaña, Nombre de campaña]
  Ad Group Name: Nombre del grupo de anuncios
  Portfolio Name: Nombre de la cartera
  Start Date: Fecha de inicio
  End Date: [Fecha de finalización, Fecha de fin]
  Start Time: Hora de inicio
  Date: Fecha
  State: Estado
  Campaign State: Estado de la campaña
  Ad Group State: Estado del grupo de anuncios
  Daily Budget: Presupuesto diario
  Ad Group Default Bid: Puja predeterminada del grupo de anuncios
  Bid: Puja
  Keyword Text: [Texto de palabra clave, Texto de la palabra clave]
  Match Type: [Tipo de coincidencia, Tipo de concordancia]
  Bidding Strategy: [Estrategia de pujas, Estrategia de puja]
  Placement: [Emplazamiento, Ubicación]
  Percentage: Porcentaje
  Product Targeting Expression: Fórmula de segmentación por productos
  Impressions: Impresiones
  Clicks: Clics
  Spend: [Gasto, Inversión]
  Sales: Ventas
  Orders: Pedidos
  Units: Unidades
  7 Day Total Sales: Ventas totales de 7 días
  7 Day Total Orders: Pedidos totales de 7 días
  7 Day Total Units: Unidades totales de 7 días
  Currency: [Divisa, Moneda]
  Country: País
  Targeting: Segmentación
  Customer Search Term: [Término de búsqueda de cliente, Término de búsqueda de clientes, Término de búsqueda]
  Advertised SKU: SKU anunciado
  Advertised ASIN: ASIN anunciado
  (Child) ASIN: [ASIN (child), ASIN (secundario)]
  Title: Título
  Price: Precio
  Units Ordered: [Unidades encargadas, Unidades pedidas]
  Ordered Product Sales: [Ventas de productos encargados, Ventas de productos pedidos]
  Total Order Items: Total de artículos del pedido
values:
  Sponsored Products: Productos patrocinados
  Campaign: Campaña
  Ad Group: Grupo de anuncios
  Product Ad: Anuncio de producto
  Keyword: Palabra clave
  Product Targeting: Segmentación por productos
  Bidding Adjustment: [Ajuste de puja, Ajuste de pujas]
  Negative Keyword: Palabra clave negativa
  Campaign Negative Keyword: [Palabra clave negativa de campaña, Palabra clave negativa de la campaña]
  Negative Product Targeting: Segmentación por productos negativa
  Create: Crear
  Update: Actualizar
  Archive: Archivar
  enabled: [activada, activado, habilitado]
  paused: [en pausa, pausada, pausado]
  archived: [archivada, archivado]
  Exact: [Exacta, Exacto]
  Phrase: Frase
  Broad: [Amplia, Amplio]
  Negative Exact: [Exacta negativa, Negativa exacta]
  Negative Phrase: Frase negativa
  Dynamic bids - down only: "Pujas dinámicas: solo reducir"
  Dynamic bids - up and down: "Pujas dinámicas: aumentar y reducir"
  Fixed bid: [Puja fija, Pujas fijas]
  Placement Top: [Emplazamiento superior, Parte superior de la búsqueda]
  Placement Rest Of Search: [Emplazamiento del resto de la búsqueda, Resto de la búsqueda]
  Placement Product Page: [Emplazamiento de la página del producto, Páginas de producto]
  Spain: España
  Mexico: México
  United States: Estados Unidos
