brand_terms: [wagmoor, wagmore]
goals: []
